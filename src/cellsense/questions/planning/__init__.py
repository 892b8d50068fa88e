"""Turns a linked question into typed plans, and runs them."""
