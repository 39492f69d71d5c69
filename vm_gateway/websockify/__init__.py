"""The process that connects browsers' websockets to the gateway."""
