/** True only in the build for tests, which has guards and sabotage. In any other, `if (CHECKED)` compiles to nothing. */
export const CHECKED = isDefined(CHECKED_BUILD);
