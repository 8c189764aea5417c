"""What multi-labels, taxonomies, spans and boxes share: which of the things proposed are real?"""
