import "../styles/masks.css";
