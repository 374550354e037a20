"""Tables: pandas gives a frame, a layout says what each column is, and a reshape gives series."""
