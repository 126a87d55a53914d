export { MASK, maskText } from "./mask";
export { holdsSecret, isOwnCredential, isSecretFile, secretValues } from "./secret-files";
