"""What any program needs: errors, files, a log, and safe text."""
