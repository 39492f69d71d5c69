"""Scripts of pyautogui calls, such as a task's reference solution."""
