class CaperError(Exception):
    """Caper's own failure or refusal, as opposed to a command's. The message names the cause and the remedy."""

    def __init__(self, message: str, code: str, status: int | None = None) -> None:
        super().__init__(message, code, status)
        self.code = code
        """The app's problem code, `unconfigured`, `unreachable` (nothing was sent) or `disconnected` (it may be)."""
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])
