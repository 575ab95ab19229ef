"""The order of acting, storing and learning."""
