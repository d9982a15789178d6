"""The query language: text to tokens, tokens to a tree, and the tree to a plan for the kernels."""
