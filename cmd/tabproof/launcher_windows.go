package main

// endWithLauncher has nothing to do here: Node puts its children in a job that ends with it.
func endWithLauncher() {}
