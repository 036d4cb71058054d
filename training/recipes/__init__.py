"""The scripts that prepare the shipped models' data. They are not part of the installed package."""
