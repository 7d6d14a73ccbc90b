"""What is computed of each picture, one module for each kind of evidence."""
