"""The torch side of the heads. Import these modules only after `require_extra("torch", ...)`."""
