"""What passcov knows of the user's project: its files, its history in git, and what earlier runs have stored."""
