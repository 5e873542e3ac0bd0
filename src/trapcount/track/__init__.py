"""Following insects from photo to photo. Pure: detections and rulings in, insects out."""
