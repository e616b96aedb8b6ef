"""Odd input for the parsers that we wrote: does one crash, or take time that grows faster than its input?"""
