"""The wire and storage messages, generated from the .proto files beside them."""
