"""What the public functions return: records that can print, plot and go on calculating."""
