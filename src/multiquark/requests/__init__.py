"""What users ask for, checked. Nothing here loads NumPy until it solves, so bad input is refused at once."""
