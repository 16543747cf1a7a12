"""Phrase-based translation from facts to rationales: a compact replacement for the paper's MOSES+ baseline."""
