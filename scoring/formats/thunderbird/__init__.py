"""Parsers for Thunderbird's data: emails, filters, contacts and events."""
