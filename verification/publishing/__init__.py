"""The book: pages made from one report, chapters run as notebooks, and Jupyter Book to set them."""
