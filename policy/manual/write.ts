import { writeFileSync } from "node:fs";
import { manual, MANUAL_FILE } from "./page";

writeFileSync(MANUAL_FILE, manual());
