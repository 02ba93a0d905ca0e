"""Do paraphrases help a classifier, and does the Filter pick the right ones? See `__main__`."""
