"""The readers of spreadsheet programs' own formats: xlsx, xlsb, xls and ods."""
