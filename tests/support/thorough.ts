/** The usual run has to fit half an hour on two cores, so it leaves out repeats of the longest suites. */
export const THOROUGH = process.env.CAPER_TEST_THOROUGH === "1";
