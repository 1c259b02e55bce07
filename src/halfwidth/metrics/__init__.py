"""Scores, and the check that puts anyone's error bars to the test."""
