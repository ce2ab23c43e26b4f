"""The file systems that a crawl can be on: the local disk, HDFS and S3."""
