# An agent in a GitHub Actions job; see docs/hosted.md. This file has not been run there.
name: Agent
on: workflow_dispatch
permissions:
  contents: read
jobs:
  agent:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Caper and the agent
        run: npm install --global "$CAPER_TARBALL_URL" @anthropic-ai/claude-code
        env:
          CAPER_TARBALL_URL: ${{ vars.CAPER_TARBALL_URL }}
      - name: Allow user namespaces, on a machine that is thrown away
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run the agent
        run: exec caper enrol -- claude -p 'Fix the failing test' --allowedTools Bash Edit Write
        env:
          CAPER_URL: https://caper.example.com
          CAPER_ENROLMENT_TOKEN: ${{ secrets.CAPER_ENROLMENT_TOKEN }}
          CAPER_WORKER_NAME: ci-${{ github.run_id }}-${{ github.run_attempt }}
          CAPER_LINGER_SECONDS: 900
          CAPER_RUNTIME: local
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
