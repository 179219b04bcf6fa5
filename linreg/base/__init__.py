"""What every other folder needs: errors, words, files, threads and declared settings."""
