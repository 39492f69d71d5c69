"""Where a report's data comes from: the database, published figures or a simulation."""
