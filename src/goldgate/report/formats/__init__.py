"""The report files that a verdict can be written as."""
