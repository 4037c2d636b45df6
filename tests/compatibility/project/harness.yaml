target: app:harness
cases: harness.csv
judge: app:same_numbers
