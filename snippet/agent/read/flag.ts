/** As wire.Syntax. */
export const SYNTAX = "\uf8fd";
