"""QUARTZ (Ghebriout, Guibon, Lerner and Vincent): a pool of models picks summaries by question answering."""
