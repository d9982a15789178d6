"""What makes a shard durable: its log, its manifest, and the folder that holds them."""
