"""What a task does inside a desktop: its set-up steps and its getters."""
