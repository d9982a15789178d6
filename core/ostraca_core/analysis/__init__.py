"""From text to terms: split into words, fold, drop, stem."""
