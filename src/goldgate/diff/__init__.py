"""Where two runs of a case first differ, and which cases differ in the same way."""
