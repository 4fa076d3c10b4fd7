"""Reading a commit's trees and files from a clone."""
