/** The pages of qualification and the dashboard need only their styles. */

import "../styles/quality.css";
