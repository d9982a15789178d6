"""What clients, coordinators and shard servers must agree on."""
