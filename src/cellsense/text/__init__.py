"""The one lexicon: cue words, periods, units and word vectors."""
