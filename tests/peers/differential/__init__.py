"""Runs folders of scripts under Lineal and under SystemDS, and compares what they leave."""
