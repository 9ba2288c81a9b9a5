"""What a crawl was asked to take, and which request comes next."""
