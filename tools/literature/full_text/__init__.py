"""Full texts: JATS, PDF and plain text from a folder or PubMed Central, and the passages that readers see."""
