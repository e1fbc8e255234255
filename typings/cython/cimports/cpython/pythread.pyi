from typing import Any

PyThread_acquire_lock: Any
PyThread_allocate_lock: Any
PyThread_free_lock: Any
PyThread_release_lock: Any
PyThread_start_new_thread: Any
