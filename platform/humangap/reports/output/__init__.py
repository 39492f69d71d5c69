"""A report as a page, an offline file, JSON or a bundle."""
