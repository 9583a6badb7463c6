csv: {}
