"""Where pictures are kept: a folder or an S3 bucket. Vectors and records can be made again from them."""
