"""Ways to decide a claim. They know no particular lemma."""
